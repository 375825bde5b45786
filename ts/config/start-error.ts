import { printable } from '../logging/printable.js'

/** A failed start that an operator can cure. The message is one line that names cause and cure. */
export class StartError extends Error {
  override readonly name = 'StartError'

  constructor(message: string, options?: ErrorOptions) {
    super(printable(message), options)
  }
}
