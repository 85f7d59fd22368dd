#include "object/zebin.h"

#include <libelf.h>

#include "object/program.h"

#define SECTION_ZE_INFO 0xff000011U
enum { MACHINE_INTEL_GT = 205, ABI_VERSION = 1, NOTE_PRODUCT_FAMILY = 1, CODE_ALIGNMENT = 16 };

// The hardware fetches instructions ahead, so Intel's compiler too leaves zeros after the last.
enum { CODE_PADDING = 128 };

typedef struct Note {
    Elf64_Nhdr header;
    char owner[sizeof "IntelGT"];
    uint8_t value[4]; // libelf orders the bytes of the header only
} Note;

typedef struct Section {
    Elf64_Shdr header;
    Elf_Type type;
    void *bytes;
    size_t size;
} Section;

// Everything is gathered first, so that running out of memory cannot unwind through libelf.
typedef struct Contents {
    KgText names;
    KG_VECTOR(Section) sections; // the last holds the names
} Contents;

static Section *add_section(Contents *contents, const char *name, uint32_t type, void *bytes,
                            size_t size) {
    Section section = {
        {.sh_name = (uint32_t)contents->names.size, .sh_type = type, .sh_addralign = 1},
        ELF_T_BYTE,
        bytes,
        size};
    kg_text_append(&contents->names, name, strlen(name) + 1);
    KG_PUSH(contents->names.arena, &contents->sections, section);
    return &KG_LAST(&contents->sections);
}

static void add_code(Contents *contents, const KgZebinKernel *kernel) {
    KgArena *arena = contents->names.arena;
    size_t size = kernel->code.size + CODE_PADDING;
    void *code = memcpy(kg_allocate(arena, 1, size), kernel->code.bytes, kernel->code.size);
    Section *section =
        add_section(contents, kg_format(arena, ".text.%s", kernel->name), SHT_PROGBITS, code, size);
    section->header.sh_flags = SHF_ALLOC | SHF_EXECINSTR;
    section->header.sh_addralign = CODE_ALIGNMENT;
}

static void add_note(Contents *contents, uint32_t product_family) {
    Note *note = KG_NEW(contents->names.arena, Note);
    *note = (Note){{sizeof note->owner, sizeof note->value, NOTE_PRODUCT_FAMILY}, "IntelGT", {0}};
    for (size_t i = 0; i < sizeof note->value; i++)
        note->value[i] = (uint8_t)(product_family >> 8 * i);
    Section *section = add_section(contents, ".note.intelgt.compat", SHT_NOTE, note, sizeof *note);
    section->type = ELF_T_NHDR;
    section->header.sh_addralign = sizeof note->header.n_type;
}

static Contents gather(KgArena *arena, const KgZebin *zebin) {
    Contents contents = {.names = {.arena = arena}};
    kg_text_character(&contents.names, '\0');
    KG_FOR_EACH (const KgZebinKernel, kernel, &zebin->kernels)
        add_code(&contents, kernel);
    KgText info = {.arena = arena};
    kg_text_put(&info, "---\nversion: '1.11'\nkernels:\n");
    kg_text_append(&info, zebin->descriptions.bytes, zebin->descriptions.size);
    kg_text_put(&info, "...\n");
    add_section(&contents, ".ze_info", SECTION_ZE_INFO, info.bytes, info.size);
    add_note(&contents, zebin->product_family);
    Section *names = add_section(&contents, ".shstrtab", SHT_STRTAB, NULL, 0);
    names->bytes = contents.names.bytes;
    names->size = contents.names.size;
    return contents;
}

static bool write_section(Elf *elf, const Section *section) {
    Elf_Scn *handle = elf_newscn(elf);
    Elf64_Shdr *header = elf64_getshdr(handle);
    Elf_Data *data = elf_newdata(handle);
    if (!header || !data)
        return false;
    *header = section->header;
    *data = (Elf_Data){.d_buf = section->bytes,
                       .d_type = section->type,
                       .d_version = EV_CURRENT,
                       .d_size = section->size,
                       .d_align = header->sh_addralign};
    return true;
}

static bool write_elf(Elf *elf, const Contents *contents) {
    Elf64_Ehdr *header = elf64_newehdr(elf);
    if (!header)
        return false;
    header->e_ident[EI_DATA] = ELFDATA2LSB;
    header->e_ident[EI_ABIVERSION] = ABI_VERSION;
    header->e_type = ET_REL;
    header->e_machine = MACHINE_INTEL_GT;
    header->e_version = EV_CURRENT;
    header->e_shstrndx = (Elf64_Half)contents->sections.count;
    KG_FOR_EACH (const Section, section, &contents->sections)
        if (!write_section(elf, section))
            return false;
    return elf_update(elf, ELF_C_WRITE) >= 0;
}

bool kg_write_zebin(KgContext *context, KgText *out, const KgZebin *zebin) {
    Contents contents = gather(context->arena, zebin);
    if (contents.sections.count >= SHN_LORESERVE) {
        kg_error(context, 0, "%u kernels are too many for one zebin", zebin->kernels.count);
        return false;
    }
    FILE *file = kg_open_scratch_file(context);
    if (!file)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fileno(file), ELF_C_WRITE, NULL);
    bool written = elf && write_elf(elf, &contents);
    elf_end(elf);
    if (!written)
        kg_error(context, 0, "cannot make the zebin: %s", elf_errmsg(-1));
    written = written && kg_read_scratch_file(context, file, out);
    (void)fclose(file);
    return written;
}
