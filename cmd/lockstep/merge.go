package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/campaign"
)

func newMergeCommand() *cobra.Command {
	var out string
	var asJSON bool
	command := &cobra.Command{
		Use:   "merge DIR...",
		Short: "Join the shards of a stress campaign",
		Long: `Add up the campaigns in or below each DIR, and keep the smallest case of each
failure. It is inconclusive, and exits 3, if a shard is missing or unfinished,
or if something below a DIR cannot be read. A violation is reported even so.`,
		Example: `  lockstep merge night --out night/merged
  lockstep merge shard-0 shard-1 --json`,
		RunE: func(command *cobra.Command, folders []string) error {
			if len(folders) == 0 {
				return errors.New("merge needs the folders of the shards, or one that holds them")
			}
			summary, err := campaign.Merge(folders, out)
			if err != nil {
				return err
			}
			return concludeCampaign(command, summary, out, asJSON)
		},
	}
	command.Flags().StringVar(&out, "out", "", "save the joined summaries and cases in `DIR` (default: only print)")
	command.Flags().BoolVar(&asJSON, "json", false, "print summary.json")
	return command
}
