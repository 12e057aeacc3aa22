/* The look that all of lapse's pages share. Link to lapse_html_style. */
#ifndef LAPSE_HTML_STYLE_H
#define LAPSE_HTML_STYLE_H

/* The text of style.css. */
extern const char html_style[];

#endif
