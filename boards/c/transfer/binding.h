/* The interface of the machine `transfer` */
/* `hil` wrote this file: do not edit it.
 *
 * Your glue defines the functions below, and `glue_binding` (see hil.h). In one of its files,
 * define HIL_GLUE_IMPLEMENTATION before you include this.
 */
#ifndef HIL_GLUE_H
#define HIL_GLUE_H

#include "hil.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A total function, whose key 1 has the index 0. Fill it with HIL_FILL or HIL_PUT. */
typedef struct {
    uint8_t items[8];
    int32_t stray; /* a number that no item could hold, or 0 */
} glue_frame_t;

/* A sequence, with room for one item too many. Fill it with HIL_COPY or HIL_APPEND. */
typedef struct {
    uint32_t length;
    uint8_t items[9];
    int32_t stray; /* a number that no item could hold, or 0 */
} glue_piece_t;

/* A sequence, with room for one item too many. Fill it with HIL_COPY or HIL_APPEND. */
typedef struct {
    uint32_t length;
    uint8_t items[301];
    int32_t stray; /* a number that no item could hold, or 0 */
} glue_payload_t;

/* The observable variables. */
typedef struct {
    char none; /* C has no empty struct */
} glue_state_t;

/* Puts the controller in its initial state. Every test starts with this. */
void glue_reset(void);

/* Makes the outputs safe: after a failure, after a run, and if the host falls silent. */
void glue_safe_state(void);

/* Reads the variables from the controller, and changes nothing. `state` starts as zeros. */
void glue_observe(glue_state_t *state);

/* Each operation returns true, or false if the controller declined the call. An invalid test
 * passes arguments that break the model's preconditions. Hand them on as they are: it is the
 * controller's own checks that are being tested. Results start as zeros. */

/* `before, piece <-- receive(frame)` */
bool glue_receive(const glue_frame_t *frame, int32_t *before, glue_piece_t *piece);

/* `send(payload)` */
bool glue_send(const glue_payload_t *payload);

/* This header defines the functions that follow. Call one as the controller does that by itself:
 * in a call or a cycle, or else from one interrupt or task, but not from both. */

/* `give_up` */
void glue_report_give_up(void);

/* `frame <-- transmit` */
void glue_report_transmit(const glue_piece_t *frame);

extern const struct hil_model glue_model;

#ifdef HIL_GLUE_IMPLEMENTATION
typedef struct {
    glue_state_t state;
    union {
        struct { glue_frame_t frame; int32_t before; glue_piece_t piece; } of_1;
        struct { glue_payload_t payload; } of_2;
        struct { glue_piece_t frame; } of_3;
        char none;
    } call;
} hil_values_t;

static hil_values_t hil_values;
static uint8_t hil_memory[2 * 16 + 112 + 2 * 349];

static const hil_field_t hil_parts_frame[] = {
    HIL_FIELD(glue_frame_t, items[0], HIL_UNSIGNED, 0, NULL),
    HIL_FIELD(glue_frame_t, stray, HIL_SIGNED, 0, NULL),
    {0, 0, HIL_SIGNED, 0, NULL},
};
static const hil_field_t hil_parts_piece[] = {
    HIL_FIELD(glue_piece_t, items[0], HIL_UNSIGNED, 0, NULL),
    HIL_FIELD(glue_piece_t, stray, HIL_SIGNED, 0, NULL),
};
static const hil_field_t hil_parts_payload[] = {
    HIL_FIELD(glue_payload_t, items[0], HIL_UNSIGNED, 0, NULL),
    HIL_FIELD(glue_payload_t, stray, HIL_SIGNED, 0, NULL),
};
static const hil_field_t hil_call_1[] = {
    HIL_FIELD(hil_values_t, call.of_1.frame, HIL_ARRAY, 8, hil_parts_frame),
    HIL_FIELD(hil_values_t, call.of_1.before, HIL_SIGNED, 0, NULL),
    HIL_FIELD(hil_values_t, call.of_1.piece, HIL_SEQUENCE, 9, hil_parts_piece),
};
static const hil_field_t hil_call_2[] = {
    HIL_FIELD(hil_values_t, call.of_2.payload, HIL_SEQUENCE, 301, hil_parts_payload),
};
static const hil_field_t hil_call_3[] = {
    HIL_FIELD(hil_values_t, call.of_3.frame, HIL_SEQUENCE, 9, hil_parts_piece),
};
/* These two end in a spare row, since C has no empty array. */
static const hil_field_t hil_variables[] = {
    {0, 0, 0, 0, NULL},
};
static const hil_operation_t hil_operations[] = {
    {NULL, 0, 0},
    {hil_call_1, 1, 2},
    {hil_call_2, 1, 0},
    {hil_call_3, 0, 1},
    {NULL, 0, 0},
};

static void hil_observe(void)
{
    glue_observe(&hil_values.state);
}

static bool hil_call(uint32_t operation)
{
    switch (operation) {
    case 1: return glue_receive(&hil_values.call.of_1.frame, &hil_values.call.of_1.before, &hil_values.call.of_1.piece);
    case 2: return glue_send(&hil_values.call.of_2.payload);
    default: return false;
    }
}

const struct hil_model glue_model = {
    &hil_abi_2, "transfer", 0x257f4a82, 0xb82d5333,
    HIL_FIELD(hil_values_t, state, HIL_STRUCT, 0, hil_variables),
    hil_operations, 4,
    (void *)&hil_values, sizeof hil_values,
    hil_memory, 16, 349,
    glue_reset, glue_safe_state, hil_observe, hil_call,
};

/* Room for the events of one call or cycle. Each takes four bytes, and its data. */
#ifndef HIL_EVENT_BYTES
#define HIL_EVENT_BYTES (512 + sizeof hil_values.call.of_3)
#endif
static uint8_t hil_event_bytes[HIL_EVENT_BYTES];
static const hil_events_t hil_events = {
    hil_event_bytes, sizeof hil_event_bytes, offsetof(hil_values_t, call),
};

/* `give_up` */
void glue_report_give_up(void)
{
    hil_report(&hil_events, 0, NULL, 0);
}

/* `frame <-- transmit` */
void glue_report_transmit(const glue_piece_t *frame)
{
    struct { glue_piece_t frame; } hil_data;
    hil_data.frame = *frame;
    hil_report(&hil_events, 3, &hil_data, sizeof hil_data);
}
#endif

#ifdef __cplusplus
}
#endif
#endif
