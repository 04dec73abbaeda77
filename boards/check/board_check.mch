/* What `hil check-board` runs. The drive is only a number: no pin is touched. */
MACHINE board_check
VARIABLES drive
INVARIANT drive : 0..100
INITIALISATION drive := 0
OPERATIONS
    set_drive(percent) = PRE percent : 0..100 THEN drive := percent END;

    /* How often the safe state has stopped the drive since the chip started. */
    count <-- stops = count :: 0..1000;

    /* Only the faulty firmware does as these say. */
    crash = skip;
    hang = skip
END
