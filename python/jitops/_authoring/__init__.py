"""Users' own kernels: jitops.op and jitops.load."""
