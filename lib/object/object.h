// From assembly to a file that a driver loads, by way of the vendors' assemblers.
#ifndef KG_OBJECT_OBJECT_H
#define KG_OBJECT_OBJECT_H

#include "codegen/generate.h"

// Writes a code object or a zebin. `assembly` is what kg_compile_module made of the module, for
// that compilation. Writes nothing and returns false after reporting an error.
bool kg_write_object(KgText *out, KgModule *module, const KgCompilation *compilation,
                     const KgText *assembly);

#endif
