/* A water tank: the smallest model worth testing. */
MACHINE tank
VARIABLES level
INVARIANT level : 0..100  /* litres */
INITIALISATION level := 0
OPERATIONS
    /* The caller must not overfill the tank. */
    fill(litres) = PRE litres : 1..20 & level + litres <= 100 THEN
        level := level + litres
    END;

    /* Gives what is asked for, or what is left. */
    given <-- draw(litres) = PRE litres : 1..20 THEN
        IF litres <= level THEN
            given, level := litres, level - litres
        ELSE
            given, level := level, 0
        END
    END;

    low <-- is_low = low := bool(level < 10)
END
