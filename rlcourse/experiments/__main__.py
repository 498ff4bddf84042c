"""Record the package's files as the course's own, after a change for everyone."""

from rlcourse.experiments._package import ship

ship()
