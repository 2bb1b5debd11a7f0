import { firstMismatch } from '../tokenizers/show.js'

/** How many tokens of a prompt, encoded alone, every whole text begins with. TRL starts the loss there. */
export function sharedLength(prompt: number[], wholes: number[][]): number {
  return Math.min(...wholes.map((ids) => firstMismatch(prompt, ids) ?? prompt.length))
}
