import { type INestMicroservice, Module } from '@nestjs/common'
import { NestFactory } from '@nestjs/core'
import { ClientsModule, type KafkaOptions, Transport } from '@nestjs/microservices'
import { Partitioners } from 'kafkajs'
import { EVENTS, PaymentsController } from './payments.controller.js'

/** Nest adds "-server" to the group's name. */
export async function startPayments(brokers: string[]): Promise<INestMicroservice> {
  const common = {
    client: { clientId: 'payments', brokers },
    producer: { createPartitioner: Partitioners.DefaultPartitioner },
  }
  const options = { ...common, producerOnlyMode: true }

  @Module({
    imports: [ClientsModule.register([{ name: EVENTS, transport: Transport.KAFKA, options }])],
    controllers: [PaymentsController],
  })
  class PaymentsModule {}

  const app = await NestFactory.createMicroservice<KafkaOptions>(PaymentsModule, {
    transport: Transport.KAFKA,
    logger: false,
    options: {
      ...common,
      // KafkaJS disconnects only once its fetch has returned, by default after 5 s.
      consumer: { groupId: 'payments', maxWaitTimeInMs: 100 },
      subscribe: { fromBeginning: true },
    },
  })
  await app.listen()
  return app
}
