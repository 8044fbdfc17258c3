<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="lockstep.stress" tests="2" failures="0" errors="0">
    <properties>
      <property name="seed" value="1"></property>
      <property name="commit" value="ce75a6138ac5cca301a539794209e36a74dee2b6-dirty"></property>
      <property name="verdict" value="held"></property>
    </properties>
    <testcase name="handoff" classname="lockstep.stress">
      <system-out>8 cases, 96 schedules, goals missed: [&#34;partial batch&#34; &#34;batch across the wrap&#34; &#34;drain after close&#34; &#34;push times out&#34; &#34;close during a pop&#34;]</system-out>
    </testcase>
    <testcase name="campaign is complete" classname="lockstep.stress"></testcase>
  </testsuite>
</testsuites>
