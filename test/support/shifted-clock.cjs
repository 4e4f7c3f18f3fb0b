// Preloaded into a server, this moves its clock by CLOCK_SHIFT_MS.
const now = Date.now;
Date.now = () => now() + Number(process.env.CLOCK_SHIFT_MS);
