/* What a closing door waits for: a request, the warning chime and a clear doorway. */
MACHINE Closing
SEES Sets
VARIABLES cab_close_left, cab_close_right, obstacle_left, obstacle_right, chime
INVARIANT
    cab_close_left : BOOL &
    cab_close_right : BOOL &
    obstacle_left : BOOL &
    obstacle_right : BOOL &
    chime : BOOL
INITIALISATION
    cab_close_left, cab_close_right := FALSE, FALSE ||
    obstacle_left, obstacle_right := FALSE, FALSE ||
    chime := FALSE
OPERATIONS
    store_close_button(which, down) = PRE which : SIDE & down : BOOL THEN
        IF which = left THEN cab_close_left := down ELSE cab_close_right := down END
    END;

    store_obstacle(which, blocked) = PRE which : SIDE & blocked : BOOL THEN
        IF which = left THEN obstacle_left := blocked ELSE obstacle_right := blocked END
    END;

    sound_chime(sounding) = PRE sounding : BOOL THEN chime := sounding END
END
