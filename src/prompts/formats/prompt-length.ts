import { firstMismatch } from '../../tokenizers/show.js'

/** Where TRL starts the loss: after those tokens of the prompt, encoded alone, with which every whole text begins. */
export function sharedLength(prompt: number[], wholes: number[][]): number {
  return Math.min(...wholes.map((ids) => firstMismatch(prompt, ids) ?? prompt.length))
}
