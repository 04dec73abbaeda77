TARGET = native
PORT_FLAGS = -lm
