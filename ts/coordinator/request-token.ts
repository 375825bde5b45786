import type { Chain, Link } from '../time/chain.js'
import type { Operation } from './operation.js'
import type { ReplyToken } from './outcome.js'

/** Answers its request at most once, and is among the `unanswered` until then. */
export class RequestToken<Response> implements ReplyToken<Response> {
  private readonly link: Link<ReplyToken<never>>

  constructor(
    private readonly operation: Pick<Operation<unknown, Response>, 'send' | 'fail'>,
    unanswered: Chain<ReplyToken<never>>,
  ) {
    this.link = unanswered.add(this)
  }

  send(response: Response): void {
    if (this.take()) this.operation.send(response)
  }

  fail(errorCode: number): void {
    if (this.take()) this.operation.fail(errorCode)
  }

  private take(): boolean {
    const isUnanswered = this.link.chain !== undefined
    this.link.remove()
    return isUnanswered
  }
}
