/** The value of `isolationLevel` that hides open and aborted transactions. */
export const READ_COMMITTED = 1
export const READ_UNCOMMITTED = 0
