/* Names, which are any bytes: spelling them for each output, and taking apart those of C++ and of ggml. */
#include "export/csv_field.h"
#include "fuzz.h"
#include "llama/tensors.h"
#include "serve/labels.h"
#include "symbols/spelling.h"
#include "text/escape.h"
#include "text/utf8.h"

static void seed_text(void)
{
    static const char *const texts[] = {"plain", "it's \"a\\b\",\t\n", "\x1b[2J\x7f\xc2\x9b \\x41",
                                        "\xe6\x97\xa5\xf0\x9f\x98\x80\xe2\x80\xae", "\xed\xa0\x80\xc0\xaf\xf4\x90\xff"};

    seed_add_texts(texts, COUNT_OF(texts));
}

/* As a POSIX shell reads a word. */
static bool shell_reads(const char *word, const char *text)
{
    bool quoted = false;

    for (; *word; word++) {
        if (*word == '\'')
            quoted = !quoted;
        else if ((!quoted && strchr(" \t\n|&;<>()$`\"*?[#~{!", *word)) ||
                 *(word += !quoted && *word == '\\') != *text++)
            return false;
    }
    return !quoted && !*text;
}

TARGET(text, seed_text, false)
{
    struct buffer outs[5] = {0};
    bool is_valid = is_utf8(input, strlen(input));
    size_t decoded = 0, capacity = 4 + length % 13;
    char *copy = malloc(capacity);
    uint32_t code;

    for (size_t bytes; input[decoded] && (bytes = utf8_decode(input + decoded, &code)) > 0;)
        decoded += bytes;
    REQUIRE(copy && !input[decoded] == is_valid);
    utf8_copy(copy, capacity, input);
    REQUIRE(!is_valid || is_utf8(copy, strlen(copy)));
    free(copy);
    escape_for_terminal(&outs[0], input);
    escape_for_json(&outs[1], input);
    escape_for_shell(&outs[2], input);
    label_add(&outs[3], "key", input);
    csv_field(&outs[4], input, CSV_GUARDED);
    REQUIRE(is_printable(&outs[0], "") && is_json(&outs[1]) && is_printable(&outs[1], ""));
    REQUIRE(shell_reads(buffer_text(&outs[2]), input) && outs[2].length > 0);
    REQUIRE(is_printable(&outs[3], "") && is_utf8(outs[4].bytes, outs[4].length));
    for (size_t index = 0; index < COUNT_OF(outs); index++)
        buffer_free(&outs[index]);
}

/* A tensor here is only its name and that of its first source, in the places where ggml has them. */
struct ggml_tensor {
    int type;
    void *buffer;
    int64_t sizes[4];
    size_t strides[4];
    int op;
    int32_t op_params[16], flags;
    const struct ggml_tensor *sources[10], *view_source;
    size_t view_offset;
    void *data;
    char name[64];
};

struct runtime real;

static const char *name_of(const struct ggml_tensor *tensor)
{
    return tensor->name;
}

static const char *type_named(int type)
{
    return type ? "q4_K" : "f32";
}

static int64_t elements_of(const struct ggml_tensor *tensor)
{
    return tensor->sizes[0];
}

static void seed_symbols(void)
{
    static const char *const texts[] = {
        "ffn_up-3", "cache_k_l3 (view)", "node_22\fblk.3.attn_output.weight", "void (*ns::get[abi:cxx11]<int>())(char)",
        "std::map<int, std::vector<char, std::allocator<char> > > ns::{lambda(int)#1}::operator<< <(1>2), long>(int)"};

    real = (struct runtime){
        .ggml_op_desc = name_of, .ggml_get_name = name_of, .ggml_type_name = type_named, .ggml_nelements = elements_of};
    seed_add_texts(texts, COUNT_OF(texts));
}

TARGET(symbols, seed_symbols, false)
{
    static void (*const shorteners[])(char *) = {spelling_drop_return_type, spelling_shorten, spelling_make_bare};
    struct ggml_tensor weight = {.type = 1, .sizes = {8, 1, 1, 1}},
                       node = {.sizes = {8, 1, 1, 1}, .sources = {&weight}};
    char *name = take_part(&input, '\f');

    for (size_t index = 0; index < COUNT_OF(shorteners); index++) {
        char *copy = strdup(name);

        REQUIRE(copy);
        shorteners[index](copy);
        REQUIRE(strlen(copy) <= strlen(name));
        free(copy);
    }
    snprintf(node.name, sizeof node.name, "%s", name);
    snprintf(weight.name, sizeof weight.name, "%s", input);
    free(name);

    struct description description = describe_tensor(&node, 1);

    REQUIRE(strstr(node.name, description.role) || strstr(weight.name, description.role));
    REQUIRE(strcmp(description.shape, "q4_K[8,1] -> f32[8,1]") == 0);
}
