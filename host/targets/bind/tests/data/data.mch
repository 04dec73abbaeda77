/* Every kind of sequence and array, text, and integers that are bound as floats. */
MACHINE data
SETS SIDE = {right, left, front}
VARIABLES frame, offsets, table, levels, frames, packets, label, heat, cells, count
INVARIANT
    frame : seq(0..255) & size(frame) <= 4 &
    offsets : seq(-100..100) & size(offsets) <= 2 &
    table : 5..44 --> 0..255 &
    levels : SIDE --> -1000..1000 &
    frames : seq(1..2 --> 0..65535) & size(frames) <= 2 &
    packets <: struct(id : 0..3, words : SIDE --> 0..4294967295) & card(packets) <= 2 &
    label : {"", "open", "öffnen"} &
    heat : -400..1250 &
    cells : 1..2 --> 0..5000 &
    count : 0..9
INITIALISATION
    frame, offsets, frames, packets, label, heat, count := [], [], [], {}, "", 0, 0 ||
    table, levels, cells := (5..44) * {255}, {right |-> 1, left |-> -2, front |-> 3}, [0, 0]
OPERATIONS
    set_frame(new) = PRE new : seq(0..255) & size(new) <= 4 THEN frame := new END;
    set_offsets(new) = PRE new : seq(-100..100) & size(new) <= 2 THEN offsets := new END;
    set_levels(new) = PRE new : SIDE --> -1000..1000 THEN levels := new END;
    write(at, byte) = PRE at : 5..44 & byte : 0..255 THEN table(at) := byte END;
    push(pair) = PRE pair : 1..2 --> 0..65535 & size(frames) < 2 THEN frames := frames <- pair END;
    add(id, words) = PRE id : 0..3 & words : SIDE --> 0..4294967295 & card(packets) < 2 THEN
        packets := packets \/ {rec(id : id, words : words)}
    END;
    old <-- rename(text) = SELECT text : {"", "open", "öffnen"} THEN old, label := label, text END;
    before <-- warm(degrees) = PRE degrees : -400..1250 THEN before, heat := heat, degrees END;
    charge(volts) = PRE volts : 1..2 --> 0..5000 THEN cells := volts END;
    bytes, total <-- read = bytes, total := frame, size(frame)
END
