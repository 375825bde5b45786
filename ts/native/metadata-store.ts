import type { Endpoint } from '../config/listeners.js'

/** Stands for every batch below `endOffset`. */
export interface StoredSnapshot {
  readonly endOffset: number
  readonly data: Uint8Array
}

/** The log from some offset to its end. */
export interface LogTail {
  /** Present when it has replaced the batch at that offset. The batches then follow it. */
  readonly snapshot?: StoredSnapshot | undefined
  readonly batches: readonly Uint8Array[]
}

/** A broker that stands for controller, and where the other brokers reach it. */
export interface Candidate {
  readonly brokerId: number
  readonly host: string
  readonly port: number
}

export interface ElectedController extends Candidate {
  readonly epoch: number
}

export interface Membership {
  /** Registered brokers whose sessions live, in ascending order. */
  readonly brokerIds: readonly number[]
  readonly controller: ElectedController | undefined
}

export type StoreErrorCode =
  /** No store is where one should be. */
  | 'missing'
  | 'locked'
  | 'damaged'
  | 'newer-format'
  | 'duplicate-broker'
  /** The writer is not the controller, or no longer. Only what it wrote before that has landed. */
  | 'fenced'
  /** The offset does not fit the log. Nothing was written. */
  | 'conflict'
  /** Trouble that can pass, such as a full disk. A write may or may not have landed. */
  | 'unavailable'
  | 'closed'

export class StoreError extends Error {
  override readonly name = 'StoreError'

  constructor(
    readonly code: StoreErrorCode,
    message: string,
  ) {
    super(message)
  }
}

export function closed(): StoreError {
  return new StoreError('closed', 'the session has ended')
}

export function fenced(controllerEpoch: number): StoreError {
  return new StoreError('fenced', `this session does not hold controller epoch ${controllerEpoch}`)
}

export function duplicateBroker(brokerId: number): StoreError {
  return new StoreError('duplicate-broker', `another live broker has the id ${brokerId}`)
}

export function isStoreError(error: unknown, ...codes: StoreErrorCode[]): error is StoreError {
  return error instanceof StoreError && codes.includes(error.code)
}

/**
 * One broker's session with the store that holds the cluster's metadata log: opaque batches at
 * consecutive offsets from 0. Calls reject with StoreError. Arguments and results are plain data,
 * so the store may be in another thread or on another machine.
 *
 * A store that loses touch rejects calls with 'unavailable' and reconnects for ever. It then holds
 * the broker's id again and calls both kinds of watch, but may have lost the controller's role.
 */
export interface MetadataStore {
  readonly clusterId: string

  /** Holds the broker's id until the session ends. The session that holds it may call again. */
  registerBroker(brokerId: number, endpoints: readonly Endpoint[]): Promise<void>

  /**
   * Makes this session the controller, unless another is. Gives the controller epoch, which is
   * higher than any that a live session has held, or the one that this session holds already. A
   * controller whose epoch is `deposing` is replaced.
   */
  elect(candidate: Candidate, deposing?: number): Promise<number | undefined>

  /** Gives up the controller's role, if this session holds it in that epoch. */
  resign(controllerEpoch: number): Promise<void>

  membership(): Promise<Membership>

  /**
   * Durably adds batches at `offset`, which must be the log's end. Each batch lands whole or not at
   * all, and never without those before it.
   */
  append(controllerEpoch: number, offset: number, batches: readonly Uint8Array[]): Promise<void>

  /** Replaces the batches that the snapshot stands for, unless a later one already has. */
  saveSnapshot(controllerEpoch: number, snapshot: StoredSnapshot): Promise<void>

  read(offset: number): Promise<LogTail>

  /**
   * Calls the listener after each change, until the session ends. A call is only a hint to read
   * again: it may stand for several changes or for none.
   */
  watch(subject: 'log' | 'membership', listener: () => void): void

  /** Ends the session. */
  close(): Promise<void>
}
