/* Cutting a demangled C++ name down to what a person looks for. Each works in place. */
#ifndef LAPSE_SYMBOLS_SPELLING_H
#define LAPSE_SYMBOLS_SPELLING_H

/* Only an instance of a template has one in its name. */
void spelling_drop_return_type(char *name);

/* Template arguments can run to thousands of bytes. A long name keeps only their brackets. */
void spelling_shorten(char *name);

/* Leaves "ns::vector::at" of "ns::vector<int>::at(int) const". */
void spelling_make_bare(char *name);

#endif
