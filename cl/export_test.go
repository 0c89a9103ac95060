package cl

// ReadsBetweenDrains is for the tests outside the package, which alone can import testenv.
const ReadsBetweenDrains = readsBetweenDrains

// FollowsAFill says whether the event's command is clEnqueueFillBuffer.
func (e *Event) FollowsAFill() bool {
	const eventCommandType, commandFillBuffer = 0x11d1, 0x1207
	command, _ := queryValue[uint32](getEventInfo, e.id, eventCommandType)
	return command == commandFillBuffer
}
