/** A template could not render a conversation. The message may quote the user's text. */
export class TemplateError extends Error {
  override name = 'TemplateError'

  constructor(
    message: string,
    /** The template itself called `raise_exception`, and the message is its own. */
    readonly raised = false,
  ) {
    super(message)
  }
}

/** A template reached one of the renderer's limits. */
export class Runaway extends TemplateError {}
