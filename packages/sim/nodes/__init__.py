"""The parts of the simulated system: devices, servers, their connections, and the host."""
