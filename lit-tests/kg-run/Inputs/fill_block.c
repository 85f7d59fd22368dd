// Calls the functions of header.kg's header, which the command line includes.
#include <stdio.h>

static const char *prepare(kg_a_b_launch *launch, uintptr_t address, int32_t count) {
    const char *refusal =
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a device address is a number on the host
        kg_a_b_prepare(launch, (const void *)address, count, -7, 0x3e00, -12345678901);
    return refusal ? refusal : "accepted";
}

int main(void) {
    kg_a_b_launch launch;
    prepare(&launch, 0x1230, 1000);
    printf("grid %u %u %u workgroup %u %u %u block ", launch.grid[0], launch.grid[1],
           launch.grid[2], launch.workgroup[0], launch.workgroup[1], launch.workgroup[2]);
    for (uint32_t i = 0; i < launch.block_size; i++)
        printf("%02x", ((const unsigned char *)launch.block)[i]);
    puts("");
    puts(prepare(&launch, 0x1238, 1000));
    puts(prepare(&launch, 0x1230, 1001));
    puts(prepare(&launch, 0x1230, -1000));
    puts(prepare(&launch, 0x1230, -4));
    puts(prepare(&launch, 0x1230, 1 << 30));
    puts(prepare(&launch, 0x1230, (1 << 30) - 4));
    kg_a_b_2_launch empty;
    return kg_a_b_2_prepare(&empty) || empty.block_size;
}
