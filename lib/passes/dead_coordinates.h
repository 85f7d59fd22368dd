// The part of dead-code removal that clean-arguments needs too.
#ifndef KG_PASSES_DEAD_COORDINATES_H
#define KG_PASSES_DEAD_COORDINATES_H

#include "passes/pass.h"

// Removes the edges that no load or store can take, and the dimensions that nothing then mentions.
// Returns whether there were any.
bool kg_remove_dead_coordinates(const KgPassRun *run);

#endif
