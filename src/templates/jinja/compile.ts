import { limitWaste, runaway, startCounting } from '../../core/python/limits.js'
import { Scope, type Run } from './scope.js'
import { block } from './statements.js'
import { parse } from './syntax.js'

export interface Rendered {
  text: string
  /** `{% generation %}` spans, `[start, end)` in UTF-16 indexes. */
  generation: [number, number][]
}

export interface Compiled {
  hasGeneration: boolean
  run(variables: Record<string, unknown>, turns?: Run['turns']): Rendered
}

/**
 * Turns a template into closures. Only the parser is @huggingface/jinja's: its interpreter prints values unlike Python,
 * copies all data on every render, and cannot say what printed where.
 */
export function compile(source: string): Compiled {
  const { body, hasGeneration } = parse(source)
  const execute = block(body)
  return {
    hasGeneration,
    run: limitWaste((variables, turns) => {
      const run: Run = { variables, text: '', depth: 0, printed: 0, generation: [], turns }
      startCounting()
      try {
        execute(new Scope(run))
      } catch (error) {
        if (error instanceof RangeError) runaway('a value was too deep or too long')
        throw error
      }
      return { text: run.text, generation: run.generation }
    }),
  }
}
