// Fetches the named sets of jars one after the other. Test files that run side by side would each
// start a Maven, and those would write to one repository.

import { fetchJars, isJarSet } from './jvm/jars.js'

async function main(): Promise<void> {
  for (const name of process.argv.slice(2)) {
    if (!isJarSet(name)) throw new Error(`There is no set of jars named "${name}"`)
    await fetchJars(name)
  }
}

void main()
