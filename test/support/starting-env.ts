/** The environment before any test of this process has changed it. */
export const STARTING_ENV = { ...process.env }
