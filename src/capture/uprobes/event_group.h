/* The group of one run's events in tracefs. `definitions` is uprobe_events, open to append. */
#pragma once

#define GROUP_NAME_SIZE 48

void name_event_group(char group[GROUP_NAME_SIZE]);

/* Waits until its events are out of use. */
void delete_event_group(int definitions, const char *group);

/* Deletes the unused events of runs whose cleaner was killed too. */
void delete_abandoned_events(int tracefs, int definitions);
