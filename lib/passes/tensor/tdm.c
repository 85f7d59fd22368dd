// use-tdm: has the tensor data mover copy a tile to LDS, an equal band of it for each wave.
//
// The mover reads a rectangle, cuts it off at the tensor's edges, and may pad its rows. So it takes
// any alignment, but no swizzle, and no bound on the `user` that a row and a column decide
// together.
#include "passes/tensor/copies.h"
#include "passes/tensor/survey.h"

enum { OPTION_ENABLED, MAX_BAND = 1 << 15 };

static void fuse(const Copy *copy, unsigned banded, uint32_t waves) {
    static const char *const names[] = {"down", "along"};
    const Builder *builder = &copy->builder;
    Share shares[2] = {0};
    if (waves > 1) {
        KgExpr wave = kg_tensor_hardware(builder, KG_DIM_WAVEFRONT, 0);
        shares[banded].owner = (Digit){wave, wave, wave, waves};
    }
    for (unsigned axis = ROWS; axis <= COLUMNS; axis++)
        shares[axis].run = kg_tensor_digit(
            builder, KG_DIM_ELEMENT_NUMBER,
            (DigitModel){names[axis], axis, copy->sizes[axis] / (axis == banded ? waves : 1)});
    kg_tensor_fuse_copy(copy, KG_OP_TDM_TO_LDS, shares);
}

static bool has_far_rows(const KgKernel *kernel, const Copy *copy) {
    KgExpr stride =
        copy->axes[ROWS] ? kg_declaration(kernel, copy->axes[ROWS])->dimension.stride : 0;
    return kg_type_bits(kg_type_of(kernel, stride)) == 64;
}

static const char *load_by_tdm(const KgPassRun *run, const Copy *copy) {
    KgKernel *kernel = run->kernel;
    KgType type = copy->load->type;
    uint32_t wave = kg_wave_size(kernel), columns = copy->sizes[COLUMNS];
    if (!wave || kg_workgroup_size(kernel) % wave)
        return "the kernel needs a 'wave', and only whole waves";
    uint32_t waves = kg_workgroup_size(kernel) / wave, group = kg_byte_group(type);
    uint64_t band = (uint64_t)copy->sizes[ROWS] * columns / waves;
    unsigned banded = copy->axes[ROWS] ? ROWS : COLUMNS;
    if (copy->sizes[banded] % waves || band == 1 || band > MAX_BAND || band % group)
        return "it does not divide into bands for the waves";
    if (copy->swizzle.chunks ||
        !tdm_can_pad(kg_bytes_of(type, columns), kg_bytes_of(type, copy->pitch - columns)))
        return "the chip cannot write its layout in LDS";
    if (!copy->alignment || (copy->run | columns | copy->pitch) % group)
        return "its rows may start or end inside a byte";
    if (has_far_rows(kernel, copy))
        return "its stride has 64 bits";
    if (banded == ROWS && copy->may_be_ragged &&
        kg_declaration(kernel, copy->load->access.memory)->dimension.size)
        return "the size of its 'user' may end inside a row";
    fuse(copy, banded, waves);
    return NULL;
}

static bool use_tdm(const KgPassRun *run) {
    if (!run->options[OPTION_ENABLED] || !kg_tensor_lds_bytes(run->kernel))
        return false;
    if (!kg_chip_has(run->chip, KG_FEATURE_TDM)) {
        kg_remark_missed(run->watch, run->kernel->location, "the pass needs a target with TDM");
        return false;
    }
    return kg_tensor_rewrite_copies(run, "loaded by TDM", load_by_tdm);
}

const KgPass kg_use_tdm_pass = {
    "use-tdm", "copy tiles to LDS with the tensor data mover", use_tdm, .needs_launch = true,
    .options = {[OPTION_ENABLED] = {"tdm-loads", "0 leaves the tensor data mover unused", 1, 1}}};
