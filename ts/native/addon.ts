// What `#addon` resolves to: the loader that napi-rs generates, with failures that name their cure.
import { explainLoadFailure } from './load-failure.js'

function load(): unknown {
  try {
    return require('../../addon/binding.cjs')
  } catch (error) {
    throw explainLoadFailure(error, process)
  }
}

export = load()
