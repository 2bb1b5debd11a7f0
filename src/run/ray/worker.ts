// One task, on a node. It reads an order from stdin, and writes its answer as the last line of stdout.
import { stat } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import { serialize } from 'node:v8'
import { codeOf, InputError } from '../../core/errors.js'
import { plural } from '../../core/numbers.js'
import { VERSION } from '../../core/version.js'
import { loadAgain } from '../../tokenizers/recipe.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { doWork, type Work } from '../parts/work.js'
import { packError, type Answer, type Order } from './protocol.js'

const place = process.argv[2]!

async function checkNode({ version, paths, sizes }: Order): Promise<void> {
  if (version !== VERSION) {
    throw new InputError(`vitest-llm-data is at ${VERSION} on ${place}, and at ${version} here.`, {
      fix: 'Install the same version on every node.',
    })
  }
  for (const [i, path] of paths.entries()) {
    const problem = await stat(path).then(
      ({ size }) =>
        size !== sizes[i] && `has ${plural(size, 'byte')} on ${place}, and ${plural(sizes[i]!, 'byte')} here`,
      (error: unknown) => `cannot be found on ${place} (${codeOf(error)})`,
    )
    if (problem)
      throw new InputError(`${path} ${problem}.`, {
        fix: 'Every node needs the same files at the same paths, as on a shared disk.',
      })
  }
}

async function work(order: Order): Promise<unknown> {
  await checkNode(order)
  const input = order.input as Work
  const tokenizers = new Map<number, LoadedTokenizer>()
  for (const [number, recipe] of input.tokenizers) tokenizers.set(number, await loadAgain(recipe, place))
  return serialize(await doWork(input, tokenizers)).toString('base64')
}

// Ray's worker holds stdin open for as long as it lives, so a task that is cancelled ends here too.
const lines = createInterface({ input: process.stdin }).on('close', () => process.exit(1))
const line = await new Promise<string>((resolve) => lines.once('line', resolve))
const answer: Answer = await work(JSON.parse(line) as Order).then(
  (result) => ({ result }),
  (error: unknown) => ({ error: packError(error) }),
)
process.stdout.write(`\n${JSON.stringify(answer)}`, () => process.exit(0))
