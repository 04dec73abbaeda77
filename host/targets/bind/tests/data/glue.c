/* A controller for data.mch, which keeps its values in wider types than the binding's. */
#define HIL_GLUE_IMPLEMENTATION
#include "binding.h"

const hil_binding_t glue_binding = {.model = &glue_model, .can_refuse = true};

static int frame[4], frame_length, table[40], levels[3];
static glue_state_t rest;

static void copy_text(char *to, const char *from)
{
    while ((*to++ = *from++)) {}
}

void glue_reset(void)
{
    rest = (glue_state_t){0};
    frame_length = 0;
    for (int at = 0; at < 40; at++) table[at] = 255;
    levels[GLUE_RIGHT] = 1, levels[GLUE_LEFT] = -2, levels[GLUE_FRONT] = 3;
}

void glue_safe_state(void) {}

void glue_observe(glue_state_t *state)
{
    *state = rest;
    HIL_COPY(state->frame, frame, frame_length);
    HIL_FILL(state->table, table);
    HIL_FILL(state->levels, levels);
    state->heat += 0.11f;
    state->cells.items[1] -= 0.0019;
    /* FAULT */
}

bool glue_set_frame(const glue_frame_t *bytes)
{
    if (bytes->length > 4) return false;
    for (frame_length = 0; frame_length < (int)bytes->length; frame_length++)
        frame[frame_length] = bytes->items[frame_length];
    return true;
}

bool glue_set_offsets(const glue_offsets_t *offsets)
{
    for (uint32_t at = 0; at < offsets->length; at++)
        if (at == 2 || offsets->items[at] < -100 || offsets->items[at] > 100) return false;
    rest.offsets.length = 0;
    for (uint32_t at = 0; at < offsets->length; at++) HIL_APPEND(rest.offsets, offsets->items[at]);
    return true;
}

bool glue_set_levels(const glue_levels_t *wanted)
{
    for (int side = 0; side < 3; side++)
        if (wanted->items[side] < -1000 || wanted->items[side] > 1000) return false;
    for (int side = 0; side < 3; side++) levels[side] = wanted->items[side];
    return true;
}

bool glue_write(int32_t at, int32_t byte)
{
    if (at < 5 || at > 44 || byte < 0 || byte > 255) return false;
    table[at - 5] = byte;
    return true;
}

bool glue_push(const glue_frames_item_t *pair)
{
    if (rest.frames.length == 2) return false;
    HIL_APPEND_ITEM(rest.frames, *pair);
    return true;
}

bool glue_add(int32_t id, const glue_words_t *words)
{
    if (id < 0 || id > 3 || rest.packets.count == 2) return false;
    for (uint32_t at = 0; at < rest.packets.count; at++) {
        bool is_same = rest.packets.items[at].id == id;
        for (int side = 0; side < 3; side++) is_same &= rest.packets.items[at].words.items[side] == words->items[side];
        if (is_same) return true;
    }
    HIL_ADD(rest.packets, (glue_packets_item_t){id, *words});
    return true;
}

bool glue_rename(const char *text, glue_label_t *old)
{
    if (text[0] && text[0] != 'o' && text[0] != "ö"[0]) return false;
    copy_text(*old, rest.label);
    copy_text(rest.label, text);
    return true;
}

bool glue_warm(float degrees, float *before)
{
    if (degrees < -40.0f || degrees > 125.0f) return false;
    *before = rest.heat;
    rest.heat = degrees;
    return true;
}

bool glue_charge(const glue_volts_t *volts)
{
    if (volts->items[0] > 5.0 || volts->items[1] > 5.0) return false;
    for (int cell = 0; cell < 2; cell++) rest.cells.items[cell] = volts->items[cell];
    return true;
}

bool glue_read(glue_frame_t *bytes, int32_t *total)
{
    HIL_COPY(*bytes, frame, frame_length);
    *total = frame_length;
    return true;
}
