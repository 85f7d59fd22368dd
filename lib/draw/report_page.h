// The parts of the report that are the same in every page.
#ifndef KG_DRAW_REPORT_PAGE_H
#define KG_DRAW_REPORT_PAGE_H

extern const char kg_report_style[], kg_report_script[];

#endif
