/* The emergency switches, and the alarm that a passenger's handle latches. */
MACHINE Emergency
VARIABLES passenger_handle, alarm, evacuation, interlock_bypass
INVARIANT
    passenger_handle : BOOL &
    alarm : BOOL &
    evacuation : BOOL &
    interlock_bypass : BOOL &
    (passenger_handle = TRUE => alarm = TRUE)
INITIALISATION
    passenger_handle, alarm, evacuation, interlock_bypass := FALSE, FALSE, FALSE, FALSE
OPERATIONS
    store_handle(pulled) = PRE pulled : BOOL THEN
        passenger_handle := pulled ||
        IF pulled = TRUE THEN alarm := TRUE END
    END;

    clear_alarm = PRE passenger_handle = FALSE THEN alarm := FALSE END;

    store_evacuation(active) = PRE active : BOOL THEN evacuation := active END;

    store_bypass(active) = PRE active : BOOL THEN interlock_bypass := active END
END
