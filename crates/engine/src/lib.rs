//! Wires towtank's components into a cluster: work queues, timers and settling.
