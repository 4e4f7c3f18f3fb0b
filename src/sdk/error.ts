/** What `onError` is given, and what `scoreConversation` rejects with. */
export class MarksheetError extends Error {
  override readonly name = "MarksheetError";

  constructor(
    /** The API's error code, or `unreachable`, `buffer_full` or `unsent`. */
    readonly code: string,
    message: string,
    /** The HTTP status, where the server answered. */
    readonly status?: number,
  ) {
    super(message);
  }
}
