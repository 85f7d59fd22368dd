"""Turns the JSON of --print-launch into the line that fill_block.c prints."""
import json
import sys

ADDRESS = 0x1230


def main() -> None:
    launch = json.load(sys.stdin)
    block = bytearray(launch["kernarg_size"])
    for slot in launch["args"]:
        value = ADDRESS if "buffer" in slot else int(slot["bits"], 16)
        block[slot["offset"]:slot["offset"] + slot["size"]] = value.to_bytes(slot["size"], "little")
    print("grid", *launch["grid"], "workgroup", *launch["workgroup"], "block", block.hex())


if __name__ == "__main__":
    main()
