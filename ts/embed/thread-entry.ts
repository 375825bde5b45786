// What every worker runs first. Its one argument is the file that calls `runService`.
import { loadModule } from '../load-module.js'

loadModule(String(process.argv[2]))
