import { cliAt } from '../../support/cli.mjs'

export function clusterSuite(test, addressOf) {
  test.serial('cluster replicate names a missing topic', async (t) => {
    const args = 'cluster replicate --replication-factor 1 --topic absent'
    await cliAt(t, addressOf()).fails(args, 4, /no topic "absent"/)
  })
}
