/** The form that fits CI's time on two cores. CONTRIBUTING.md says what it leaves out. */
export const SHORT = Boolean(process.env.MARKSHEET_TEST_SHORT);
