#define HIL_GLUE_IMPLEMENTATION
#define HIL_EVENT_BYTES 52 /* two frames, where a cycle should send at most one */
#include "binding.h"
#include "link.h"

static struct link link;

static void on_transmit(const uint8_t *bytes)
{
    glue_piece_t frame = {0};
    HIL_COPY(frame, bytes, LINK_FRAME_SIZE);
    glue_report_transmit(&frame);
}

static const struct link_callbacks callbacks = {on_transmit, glue_report_give_up};
static void cycle(void) { link_poll(&link, hil_now_ms()); }

const hil_binding_t glue_binding = {.model = &glue_model, .can_refuse = true, .cycle = cycle, .period_us = 1000};

void glue_reset(void) { link_init(&link, &callbacks); }
void glue_safe_state(void) { link_init(&link, &callbacks); }
void glue_observe(glue_state_t *state) { (void)state; }

bool glue_send(const glue_payload_t *payload) { return link_send(&link, payload->items, payload->length); }

bool glue_receive(const glue_frame_t *frame, int32_t *before, glue_piece_t *piece)
{
    struct link_piece got;
    bool is_taken = link_on_frame(&link, frame->items, &got, hil_now_ms());
    *before = (int32_t)got.offset;
    HIL_COPY(*piece, got.bytes, got.size);
    return is_taken;
}
