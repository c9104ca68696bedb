// The documents that the server has open, and their versions.

export class Catalog {
  /** @param {Status} status */
  constructor(status) {
    this.status = status;
  }

  /** @param {VersionId} id */
  version(id) {
    return this.status.versions[id];
  }

  /** @param {VersionId} id */
  document(id) {
    return this.status.documents[this.version(id).document];
  }

  /** @param {VersionId | null} id */
  edits(id) {
    return id === null ? 0 : this.version(id).edits;
  }

  /**
   * With its member, if one was chosen.
   * @param {VersionId} id
   */
  name(id) {
    const { name, member } = this.document(id);
    return member ? `${name} › ${member}` : name;
  }

  /**
   * Whether its file has changed since.
   * @param {VersionId} id
   */
  isOutdated(id) {
    return this.version(id).base !== this.document(id).latest;
  }

  /**
   * The view with the newest export of each file. A model with edits stays, until the user says.
   * @param {View} view
   * @returns {View}
   */
  upToDate(view) {
    const newest = (/** @type {VersionId | null} */ id) =>
      id !== null && this.isOutdated(id) && !this.edits(id) ? this.document(id).latest : id;
    return { ...view, model: newest(view.model), other: newest(view.other) };
  }
}
