/* The harness of hil, for firmware in C99 or C++. Link libhil.a. `hil` wrote this file: do not edit it.
 *
 * There is one harness. It has no heap, threads or I/O: feed it bytes and the time.
 *
 *     hil_start(&glue_binding, NULL);
 *     for (;;) {
 *         const uint8_t *reply;
 *         hil_receive(chunk, uart_read(chunk, sizeof chunk));
 *         bool busy = hil_poll(milliseconds());
 *         size_t waiting = hil_outgoing(&reply);
 *         hil_sent(uart_write(reply, waiting));
 *         if (!busy) wait_for_interrupt();
 *     }
 *
 * Call it from one loop or task, and never from the glue or an interrupt. The exceptions are
 * hil_now_ms, the glue_report functions and the hil_record functions.
 */
#ifndef HIL_H
#define HIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What the glue provides ---- */

typedef struct {
    /* &glue_model, from the header that `hil bind` wrote. */
    const struct hil_model *model;
    /* Whether an operation can say that the controller declined it. If not, a call that must be
     * refused need only change nothing. */
    bool can_refuse;

    /* For a control loop, set `period_us` or `now_us`. The harness then reads the variables after
     * each cycle, and holds them to the deadlines in hil.toml. */

    /* Runs the loop once. NULL if it runs by itself. */
    void (*cycle)(void);
    /* The harness owns the clock, and each cycle counts as this long. See hil_now_ms. */
    uint32_t period_us;
    /* Or the board's clock counts. It may start anywhere, and wrap. */
    uint32_t (*now_us)(void);
} hil_binding_t;

extern const hil_binding_t glue_binding;

/* The time that steps have taken since the last reset. If the harness owns the clock, the
 * controller must read no other. Where the model has time, some tests start it just before it wraps. */
uint32_t hil_now_ms(void);

/* Adds an element to a set. Order and repeats do not matter. A set that is given more than it has
 * room for matches no expectation. */
#define HIL_ADD(set, ...)                                           \
    do {                                                            \
        if ((set).count < sizeof(set).items / sizeof(set).items[0]) \
            (set).items[(set).count] = __VA_ARGS__;                 \
        (set).count++;                                              \
    } while (0)

/* These four fill sequences and arrays of integers, booleans and enums, from values of any width.
 * An assignment would turn a controller's 300 into a uint8_t of 44 in silence. Here a number that an
 * item cannot hold fails the test, and so does a sequence that is too long. */

/* Sets one item. The index counts from 0. */
#define HIL_PUT(array, index, number)                                                     \
    do {                                                                                  \
        size_t hil_at = (size_t)(index);                                                  \
        int64_t hil_number = (int64_t)(number);                                           \
        hil_store(&(array).items[hil_at], sizeof(array).items[0], hil_number);            \
        if (((array).items[hil_at] | 0) != hil_number) hil_stray(&(array).stray, hil_number); \
    } while (0)

/* Sets every item of an array from those at `from`. */
#define HIL_FILL(array, from)                                                             \
    do {                                                                                  \
        for (size_t hil_next = 0; hil_next < HIL_ROOM(array); hil_next++)                 \
            HIL_PUT(array, hil_next, (from)[hil_next]);                                   \
    } while (0)

/* Adds an item at the end of a sequence. */
#define HIL_APPEND(sequence, number)                                                      \
    do {                                                                                  \
        if ((sequence).length < HIL_ROOM(sequence)) HIL_PUT(sequence, (sequence).length, number); \
        else (void)(number);                                                              \
        (sequence).length++;                                                              \
    } while (0)

/* Makes a sequence the `count` items at `from`. */
#define HIL_COPY(sequence, from, count)                                                   \
    do {                                                                                  \
        uint64_t hil_count = (uint64_t)(count);                                           \
        (sequence).length = hil_count > UINT32_MAX ? UINT32_MAX : (uint32_t)hil_count;    \
        for (size_t hil_next = 0; hil_next < hil_count && hil_next < HIL_ROOM(sequence); hil_next++) \
            HIL_PUT(sequence, hil_next, (from)[hil_next]);                                \
    } while (0)

/* Adds an item of any other type at the end of a sequence: a struct, or a float. */
#define HIL_APPEND_ITEM(sequence, ...)                                                    \
    do {                                                                                  \
        if ((sequence).length < HIL_ROOM(sequence)) (sequence).items[(sequence).length] = __VA_ARGS__; \
        (sequence).length++;                                                              \
    } while (0)

#define HIL_ROOM(array) (sizeof(array).items / sizeof(array).items[0])
void hil_store(void *item, size_t size, int64_t number);
void hil_stray(int32_t *stray, int64_t number);

/* ---- Serving a host ---- */

typedef enum {
    HIL_CAUSE_UNKNOWN,
    HIL_CAUSE_POWER_ON,
    HIL_CAUSE_BROWN_OUT,
    HIL_CAUSE_PIN,
    HIL_CAUSE_SOFTWARE,
    HIL_CAUSE_WATCHDOG
} hil_cause_t;

/* The running step and the last crash. Put it in RAM that start-up code leaves alone. */
typedef struct {
    uint32_t words[37];
} hil_record_t;

/* What the firmware knows about itself. Each field may be zero. */
typedef struct {
    const uint8_t *build_id; /* the image's GNU build id */
    size_t build_id_size;
    hil_record_t *record;
    uint8_t reset_cause; /* a hil_cause_t */
} hil_firmware_t;

/* The image's build id, if it is linked with hil/build-id.ld. */
extern const uint8_t hil_build_id[20];

/* Starts the harness, which does nothing until a host says hello. `firmware` may be NULL. */
void hil_start(const hil_binding_t *binding, const hil_firmware_t *firmware);

/* Takes bytes from the host, in pieces of any size. */
void hil_receive(const uint8_t *bytes, size_t size);

/* Runs at most one step or cycle. `now_ms` is real time, which may start anywhere, and wrap.
 * Returns whether to call again at once. If not, sleep until a byte arrives or for some
 * milliseconds, but not for ever: only a call can notice that the host has gone. */
bool hil_poll(uint32_t now_ms);

/* How long the host lets one call or cycle block, or 0 until a host has said. A watchdog must allow
 * hil_poll this long, or it fails steps that are in time. */
uint32_t hil_deadline_ms(void);

/* How long the host lets one call or cycle block, or 0 until a host has said. A watchdog must allow
 * hil_poll this long, or it fails steps that are in time. */
uint32_t hil_deadline_ms(void);

/* How long the host lets one call or cycle block, or 0 until a host has said. A watchdog must allow
 * hil_poll this long, or it fails steps that are in time. */
uint32_t hil_deadline_ms(void);

/* How many bytes wait to go to the host, and where. No step begins until they have been sent. */
size_t hil_outgoing(const uint8_t **bytes);

/* Says that the first `count` of those have been handed to the port. */
void hil_sent(size_t count);

/* Makes the outputs safe, for a port that knows that its host has gone. */
void hil_hang_up(void);

/* For handlers, which then make the outputs safe and reset the chip. The host gets the story. */
void hil_record_fault(hil_record_t *record, uint32_t pc);
void hil_record_watchdog(hil_record_t *record);
void hil_record_assertion(hil_record_t *record, const char *file, uint32_t line, const char *text);

/* ---- The built-in self-test ---- */

typedef struct {
    uint32_t test; /* how many passed; or the one that failed, from 1; or 0 if the suite is unfit */
    uint32_t step; /* the call that failed, from 1, or 0 for the reset */
} hil_self_test_t;

/* Runs a suite that `hil self-test` wrote, leaves the outputs safe, and returns whether it passed.
 * `tick` is called after every step and cycle, to feed a watchdog. It and `report` may be NULL.
 * To serve a host afterwards, call hil_start. */
bool hil_self_test(const hil_binding_t *binding, const uint8_t *suite, size_t size,
                   void (*tick)(void), hil_self_test_t *report);

/* ---- For the header that `hil bind` writes ---- */

enum { HIL_BOOL, HIL_SIGNED, HIL_UNSIGNED, HIL_ENUM, HIL_STRUCT, HIL_SET, HIL_SEQUENCE, HIL_ARRAY, HIL_TEXT, HIL_FLOAT };

/* Where a value lies, and what it is. */
typedef struct {
    uint32_t offset, size, kind;
    uint32_t count;    /* an enum's elements, a struct's members, or the room for items */
    const void *parts; /* each element's number on the wire, the members, the first item, or a scale */
} hil_field_t;

/* A float travels as a whole number of units. The header converts it, so the library has no floats. */
typedef struct {
    int64_t (*to_units)(const void *value);
    void (*from_units)(void *value, int64_t units);
} hil_scale_t;

#define HIL_FIELD(owner, member, ...) \
    {offsetof(owner, member), sizeof(((owner *)0)->member), __VA_ARGS__}

typedef struct {
    const hil_field_t *fields; /* the parameters, and then the results */
    uint32_t parameters, results;
} hil_operation_t;

/* Events wait in `bytes` until the harness takes them, and puts their data at `offset`. */
typedef struct {
    uint8_t *bytes;
    uint32_t size, offset;
} hil_events_t;

void hil_report(const hil_events_t *events, uint32_t operation, const void *data, size_t size);

/* Its name changes with the layout of these types, so a library of another release does not link. */
extern const uint8_t hil_abi_1;
/* The same, for a model that has a kind after HIL_SET. */
extern const uint8_t hil_abi_2;

struct hil_model {
    const uint8_t *abi;
    const char *machine;
    uint32_t hash_high, hash_low;
    hil_field_t state;
    const hil_operation_t *operations;
    uint32_t operation_count;
    void *values; /* what the fields' offsets start from */
    uint32_t values_size;
    uint8_t *memory; /* two observations and five frames; for hil_abi_2, a reply and two to four frames */
    uint32_t observation_size, frame_size;
    void (*reset)(void);
    void (*safe_state)(void);
    void (*observe)(void);
    bool (*call)(uint32_t operation);
};

#ifdef __cplusplus
}
#endif
#endif
