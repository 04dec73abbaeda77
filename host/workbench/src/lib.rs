//! The model, its tests and the board in a browser.
