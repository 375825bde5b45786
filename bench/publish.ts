// Renews the chart and the tables of the performance page from the JSON of finished runs.

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import { Command } from 'commander'

import { FORMAT_VERSION, type Results } from './benchmark.js'
import { drawChart } from './chart.js'
import { ROOT } from './generator.js'
import { GROWTH_LOADS } from './growth/loads.js'
import { formatReport } from './report.js'
import { formatThreads } from './thread-table.js'

const PAGE = 'performance.md'
const CHART = 'performance.svg'

function publish(files: readonly string[], { docs }: { docs: string }): void {
  const runs = files.map(readResults)
  const isNoise = ({ brokers: [first, second] }: Results) => first?.name === second?.name
  const part = (isGrowth: boolean) =>
    runs
      .filter((run) => !isNoise(run))
      .map((run) => ({
        ...run,
        figures: run.figures.filter(({ load }) => load in GROWTH_LOADS === isGrowth),
      }))
      .filter(({ figures }) => figures.length > 0)
  const [main, another] = part(false)
  if (another) throw new Error('The page shows one run of the usual loads: name only one')

  const chart = main && drawChart(main)
  const image = `![Each load's ratio, as in the table below](${CHART})`
  const blocks = {
    results: main && `${image}\n\n${formatReport(main)}`,
    threads: main && formatThreads(main),
    growth: part(true).map(formatReport).join('\n\n'),
    noise: runs.filter(isNoise).map(formatReport).join('\n\n'),
  }
  let page = readFileSync(join(docs, PAGE), 'utf8')
  for (const [name, block] of Object.entries(blocks)) {
    if (!block) continue
    const marked = new RegExp(`(?<=<!-- table: ${name} -->\n)[^]*?(?=<!-- end -->)`)
    if (!marked.test(page)) throw new Error(`${PAGE} lacks the mark <!-- table: ${name} -->`)
    page = page.replace(marked, () => `\n${block}\n\n`)
    console.log(`Renewed ${name}`)
  }
  writeFileSync(join(docs, PAGE), page)
  if (chart) writeFileSync(join(docs, CHART), chart)
}

function readResults(file: string): Results {
  const results = JSON.parse(readFileSync(file, 'utf8')) as Results
  if (results.formatVersion !== FORMAT_VERSION) {
    throw new Error(`${file} is not what this version's "npm run bench -- --json" writes`)
  }
  if (results.failure !== undefined) throw new Error(`${file} is of a run that ended early`)
  return results
}

try {
  new Command('npm run bench:publish --')
    .description(`Renews ${CHART} and those tables of ${PAGE} that the runs have figures for.`)
    .argument('<run.json...>', 'what --json wrote')
    .option('--docs <folder>', 'where the page is', join(ROOT, 'docs'))
    .action(publish)
    .parse()
} catch (error) {
  console.error((error as Error).message)
  process.exitCode = 1
}
