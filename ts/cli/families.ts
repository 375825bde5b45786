import type { Command } from 'commander'
import { addClusterCommands } from './cluster/commands.js'

/** Declares every command but `start`. The code of each loads only when it runs. */
export function addFamilies(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  addClusterCommands(program, stopSignal)
}
