/* The General Door Controller of a subway train.
 *
 * Our own model, at the size of the industrial one that Moreira, Matos, Souza and Coelho
 * describe in "Generating Test Cases From B Specifications: An Industrial Case Study".
 * Four operations move the doors; the other fifteen are input events.
 *
 * The labels tie it to its requirements:
 *   DOOR-1   No door is open above 6 km/h.
 *   DOOR-2   Doors open only at a standstill, and only where they are released.
 *   DOOR-3   No door opens onto the track, except in the depot or to evacuate.
 *   DOOR-4   An open door cuts traction, unless the interlock is bypassed.
 *   DOOR-5   The cab's lamp shows any open door.
 *   DOOR-6   No door closes on an obstacle, and the chime warns of one.
 *   DOOR-7   No door closes on request during an evacuation.
 *   DOOR-8   ATC opens the doors in automatic mode, and the cab in the other modes.
 *   DOOR-9   The mode changes only at a standstill.
 *   DOOR-10  A passenger's handle brakes the train at a platform, but not in a tunnel.
 *   DOOR-11  An alarm stays until it is acknowledged, with the handle released.
 */
MACHINE door
SEES Sets
INCLUDES Opening, Closing, Emergency

DEFINITIONS
    /* Doors may open at a standstill: where the train belongs, or anywhere to evacuate it. */
    MAY_OPEN(train_mode, standing, aligned, signal, evacuating) ==
        (standing = TRUE &
         (evacuating = TRUE or train_mode = depot or (aligned = TRUE & signal = TRUE)));

    /* Traction needs every door shut, unless the driver has broken the seal on the bypass. */
    TRACTION(left_open, right_open, bypassed) ==
        (bypassed = TRUE or (left_open = FALSE & right_open = FALSE));

    /* The cab may always ask to close; ATC only in automatic mode. */
    CLOSE_REQUESTED(button) == (button = TRUE or (mode = automatic & atc_command = close_all));

    /* No door opens onto the track, except in the depot or to evacuate. */
    FACES(wanted) ==
        /*@label "DOOR-3" */
        (platform = wanted or platform = both_platforms or mode = depot or evacuation = TRUE)

ABSTRACT_VARIABLES
    speed, internal_speed_over_6km_h, standstill,
    mode, platform, lined_up, signalling_release,
    conditions_to_open_satisfied,
    doors_left_open_simultaneously, doors_right_open_simultaneously,
    doors_left_close_simultaneously, doors_right_close_simultaneously,
    traction_enabled, door_lamp, emergency_brake

INVARIANT
    speed : 0..120 &  /* km/h */
    internal_speed_over_6km_h : BOOL &
    standstill : BOOL &
    mode : MODE &
    platform : PLATFORM &
    lined_up : BOOL &
    signalling_release : BOOL &
    conditions_to_open_satisfied : BOOL &
    doors_left_open_simultaneously : BOOL &
    doors_right_open_simultaneously : BOOL &
    doors_left_close_simultaneously : BOOL &
    doors_right_close_simultaneously : BOOL &
    traction_enabled : BOOL &
    door_lamp : BOOL &
    emergency_brake : BOOL &

    (internal_speed_over_6km_h = TRUE <=> speed > 6) &
    (standstill = TRUE <=> speed = 0) &
    (lined_up = TRUE => platform /= no_platform) &
    /*@label "DOOR-2" */
    (conditions_to_open_satisfied = TRUE <=>
        MAY_OPEN(mode, standstill, lined_up, signalling_release, evacuation)) &

    /*@label "DOOR-1" */
    (internal_speed_over_6km_h = TRUE =>
        doors_right_open_simultaneously = FALSE & doors_left_open_simultaneously = FALSE) &
    (doors_left_close_simultaneously = TRUE <=> doors_left_open_simultaneously = FALSE) &
    (doors_right_close_simultaneously = TRUE <=> doors_right_open_simultaneously = FALSE) &
    /*@label "DOOR-5" */
    (door_lamp = TRUE <=>
        (doors_left_open_simultaneously = TRUE or doors_right_open_simultaneously = TRUE)) &
    /*@label "DOOR-4" */
    (traction_enabled = TRUE <=>
        TRACTION(doors_left_open_simultaneously, doors_right_open_simultaneously, interlock_bypass)) &
    (chime = TRUE => door_lamp = TRUE) &
    (emergency_brake = TRUE => alarm = TRUE) &

    /*@label "DOOR-8" */
    (mode = automatic => (open_request_left = TRUE <=> atc_command = open_left)) &
    /*@label "DOOR-8" */
    (mode = automatic => (open_request_right = TRUE <=> atc_command = open_right)) &
    /*@label "DOOR-8" */
    (mode /= automatic => open_request_left = cab_open_left & open_request_right = cab_open_right)

INITIALISATION
    speed, internal_speed_over_6km_h, standstill := 0, FALSE, TRUE ||
    mode, platform, lined_up, signalling_release := manual, no_platform, FALSE, FALSE ||
    conditions_to_open_satisfied := FALSE ||
    doors_left_open_simultaneously, doors_left_close_simultaneously := FALSE, TRUE ||
    doors_right_open_simultaneously, doors_right_close_simultaneously := FALSE, TRUE ||
    traction_enabled, door_lamp, emergency_brake := TRUE, FALSE, FALSE

OPERATIONS
    /* An opening that nobody asked for, or onto the track, leaves the doors as they are. */
    simultaneous_opening_all_doors_right =
    PRE /*@label "DOOR-1" */ internal_speed_over_6km_h = FALSE &
        /*@label "DOOR-2" */ conditions_to_open_satisfied = TRUE
    THEN
        IF open_request_right = TRUE & FACES(right_platform) THEN
            doors_right_open_simultaneously := TRUE ||
            doors_right_close_simultaneously := FALSE ||
            door_lamp := TRUE ||
            traction_enabled := interlock_bypass
        END
    END;

    simultaneous_opening_all_doors_left =
    PRE /*@label "DOOR-1" */ internal_speed_over_6km_h = FALSE &
        /*@label "DOOR-2" */ conditions_to_open_satisfied = TRUE
    THEN
        IF open_request_left = TRUE & FACES(left_platform) THEN
            doors_left_open_simultaneously := TRUE ||
            doors_left_close_simultaneously := FALSE ||
            door_lamp := TRUE ||
            traction_enabled := interlock_bypass
        END
    END;

    /* A blocked doorway keeps its side open and sounds the chime, until a side has closed. */
    simultaneous_closing_all_doors_right =
    PRE doors_right_open_simultaneously = TRUE & CLOSE_REQUESTED(cab_close_right) &
        /*@label "DOOR-7" */ evacuation = FALSE
    THEN
        /* @requirement "DOOR-6" */
        IF obstacle_right = TRUE THEN
            sound_chime(TRUE)
        ELSE
            doors_right_open_simultaneously := FALSE ||
            doors_right_close_simultaneously := TRUE ||
            door_lamp := doors_left_open_simultaneously ||
            traction_enabled := bool(interlock_bypass = TRUE or doors_left_open_simultaneously = FALSE) ||
            sound_chime(FALSE)
        END
    END;

    simultaneous_closing_all_doors_left =
    PRE doors_left_open_simultaneously = TRUE & CLOSE_REQUESTED(cab_close_left) &
        /*@label "DOOR-7" */ evacuation = FALSE
    THEN
        /* @requirement "DOOR-6" */
        IF obstacle_left = TRUE THEN
            sound_chime(TRUE)
        ELSE
            doors_left_open_simultaneously := FALSE ||
            doors_left_close_simultaneously := TRUE ||
            door_lamp := doors_right_open_simultaneously ||
            traction_enabled := bool(interlock_bypass = TRUE or doors_right_open_simultaneously = FALSE) ||
            sound_chime(FALSE)
        END
    END;

    /* Above walking pace the doors shut, whatever anybody asks. */
    set_speed(kmh) = PRE kmh : 0..120 THEN
        speed := kmh ||
        internal_speed_over_6km_h := bool(kmh > 6) ||
        standstill := bool(kmh = 0) ||
        conditions_to_open_satisfied :=
            bool(MAY_OPEN(mode, bool(kmh = 0), lined_up, signalling_release, evacuation)) ||
        IF kmh > 6 THEN
            doors_left_open_simultaneously, doors_left_close_simultaneously := FALSE, TRUE ||
            doors_right_open_simultaneously, doors_right_close_simultaneously := FALSE, TRUE ||
            door_lamp, traction_enabled := FALSE, TRUE ||
            sound_chime(FALSE)
        END
    END;

    set_mode(new_mode) = PRE new_mode : MODE & /*@label "DOOR-9" */ standstill = TRUE THEN
        mode := new_mode ||
        conditions_to_open_satisfied :=
            bool(MAY_OPEN(new_mode, standstill, lined_up, signalling_release, evacuation)) ||
        update_opening(new_mode, cab_open_left, cab_open_right, atc_command)
    END;

    /* A beacon announces the next platform. The train has yet to line up with it. */
    set_platform(new_platform) = PRE new_platform : PLATFORM THEN
        platform, lined_up := new_platform, FALSE ||
        conditions_to_open_satisfied :=
            bool(MAY_OPEN(mode, standstill, FALSE, signalling_release, evacuation))
    END;

    set_lined_up(is_aligned) = PRE is_aligned : BOOL & platform /= no_platform THEN
        lined_up := is_aligned ||
        conditions_to_open_satisfied :=
            bool(MAY_OPEN(mode, standstill, is_aligned, signalling_release, evacuation))
    END;

    set_signalling_release(released) = PRE released : BOOL THEN
        signalling_release := released ||
        conditions_to_open_satisfied :=
            bool(MAY_OPEN(mode, standstill, lined_up, released, evacuation))
    END;

    set_cab_open_left(pressed) = PRE pressed : BOOL THEN
        update_opening(mode, pressed, cab_open_right, atc_command)
    END;

    set_cab_open_right(pressed) = PRE pressed : BOOL THEN
        update_opening(mode, cab_open_left, pressed, atc_command)
    END;

    set_cab_close_left(pressed) = PRE pressed : BOOL THEN store_close_button(left, pressed) END;

    set_cab_close_right(pressed) = PRE pressed : BOOL THEN store_close_button(right, pressed) END;

    set_atc_command(new_command) = PRE new_command : COMMAND THEN
        update_opening(mode, cab_open_left, cab_open_right, new_command)
    END;

    set_obstacle(side, detected) = PRE side : SIDE & detected : BOOL THEN
        store_obstacle(side, detected)
    END;

    /* A handle pulled alongside a platform brakes the train. In a tunnel it only alarms. */
    set_passenger_handle(is_pulled) = PRE is_pulled : BOOL THEN
        store_handle(is_pulled) ||
        /* @requirement "DOOR-10" */
        IF is_pulled = TRUE & platform /= no_platform THEN emergency_brake := TRUE END
    END;

    /* @requirement "DOOR-11" */
    acknowledge_alarm = PRE alarm = TRUE & passenger_handle = FALSE THEN
        clear_alarm || emergency_brake := FALSE
    END;

    set_evacuation(switched_on) = PRE switched_on : BOOL THEN
        store_evacuation(switched_on) ||
        conditions_to_open_satisfied :=
            bool(MAY_OPEN(mode, standstill, lined_up, signalling_release, switched_on))
    END;

    set_interlock_bypass(switched_on) = PRE switched_on : BOOL THEN
        store_bypass(switched_on) ||
        traction_enabled := bool(TRACTION(doors_left_open_simultaneously,
                                          doors_right_open_simultaneously, switched_on))
    END
END
