<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's shared memory holds 0.5 MB by default, which is less than one colour image, and it
     sends a lost fragment again only after 3 s. The nodes use this file unless you name your own. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>bitrack_images</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="bitrack_participant" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>bitrack_images</transport_id>
      </userTransports>
    </rtps>
  </participant>
  <publisher profile_name="bitrack_publisher" is_default_profile="true">
    <times>
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>50000000</nanosec>
      </heartbeatPeriod>
    </times>
  </publisher>
</profiles>
