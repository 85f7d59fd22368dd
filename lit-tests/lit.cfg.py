"""How lit runs the golden tests. A test names the outside programs it needs in REQUIRES."""
import os
import re
import sys

import lit.formats

config.name = "kgir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".kg", ".s", ".cl", ".test"]
config.excludes = ["Inputs", "examples"]
config.test_source_root = os.path.join(config.source_root, "lit-tests")
config.test_exec_root = os.path.join(config.build_root, "lit-tests")
config.environment["PATH"] = os.pathsep.join([os.path.join(config.build_root, "bin"), os.environ["PATH"]])
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

config.substitutions += [
    ("%examples", os.path.join(config.test_source_root, "examples")),
    ("%build", config.build_root),
    ("%python", sys.executable),
    ("%cc", config.c_compiler),
    # `%exits 2 command` passes only on that very status, where `not` would take a crash too.
    ("%exits", "sh " + os.path.join(config.test_source_root, "Inputs", "exits.sh")),
]
for name, path in config.programs.items():
    if path and os.path.exists(path):
        config.available_features.add(name)
        config.substitutions.append((rf"(?<![-\w./=]){re.escape(name)}(?![-\w./])", path))

# In CI a missing program must fail the run, not thin it out.
missing = sorted(set(config.programs) - config.available_features)
if "FileCheck" in missing or (missing and os.environ.get("CI")):
    lit_config.fatal("configure did not find " + ", ".join(missing))
