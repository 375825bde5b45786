import { Controller, Inject } from '@nestjs/common'
import { type ClientKafkaProxy, EventPattern, Payload } from '@nestjs/microservices'
import { lastValueFrom } from 'rxjs'

export const EVENTS = Symbol('events')

const LIMIT_CENTS = 100_000

export interface Order {
  readonly id: string
  readonly totalCents: number
}

@Controller()
export class PaymentsController {
  constructor(@Inject(EVENTS) private readonly events: ClientKafkaProxy) {}

  @EventPattern('order.placed')
  async charge(@Payload() { id, totalCents }: Order): Promise<void> {
    const topic = totalCents <= LIMIT_CENTS ? 'payment.settled' : 'payment.declined'
    await lastValueFrom(this.events.emit(topic, { key: id, value: { totalCents } }))
  }
}
