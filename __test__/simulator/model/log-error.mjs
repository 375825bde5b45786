/** What a job fails with: crates/log/src/error.rs. */
export class LogError extends Error {
  constructor(errorCode, message, isDamage = false) {
    super(message)
    this.errorCode = errorCode
    this.isDamage = isDamage
  }
}
